"""What scripts/evidence runs: offline compilers and Oclgrind on the default GPU kernels."""
