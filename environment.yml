# All that the build needs, for those without root:
#
#   conda env create -f environment.yml    (or mamba, or micromamba)
#   conda activate cluster-check
#   scripts/run
#
# The program built here needs only glibc 2.28, and nothing from the environment.
name: cluster-check
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64
  - sysroot_linux-64=2.28
  - cmake>=3.20
  - ninja
  - fmt
  - tomlplusplus
  - nlohmann_json
  - libhwloc
  - rdma-core
  - libudev
