// Which nodes: from node sets, ClusterShell's groups, a file, or the batch job that we are in.
#pragma once

#include "core/text.h"
#include "sys/deadline.h"

namespace cluster_check::fleet {

struct NodeChoice {
    Strings sets;     ///< Of -w.
    Strings exclude;  ///< Of -x.
    std::string file;
    Duration patience = 2s;               ///< With the file.
    sys::Deadline deadline = sys::never;  ///< For ClusterShell.
};

struct ChosenNodes {
    /// Each once, in natural order. None could be taken for an option or means anything to a shell.
    Strings names;
    Strings notes;  ///< On lines of the file that were passed over.
};

/// `usual` stands in if there is neither a set nor a file. Throws BadInput.
ChosenNodes choose_nodes(const NodeChoice& choice, const Strings& usual = {});

/// The names of one set, as written. Groups, wildcards and operators go to ClusterShell, and must
/// give some node unless `may_be_empty`. Throws BadInput.
Strings expand_set(std::string_view text, sys::Deadline deadline, bool may_be_empty = false);

struct BatchJob {
    bool slurm = false;
    Strings nodes;
    /// The variable that names the scheduler's host file, and its hosts and slots as text.
    std::string hostfile_variable;
    std::string hostfile;
};

/// Nothing outside a job of Slurm, PBS, Grid Engine or LSF. Throws BadInput.
std::optional<BatchJob> find_batch_job(Duration patience);

}  // namespace cluster_check::fleet
