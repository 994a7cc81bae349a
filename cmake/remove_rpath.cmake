# cmake -Dprogram=FILE -P remove_rpath.cmake
file(RPATH_REMOVE FILE "${program}")
