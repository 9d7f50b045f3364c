# What `./run --cuda` installs in place of, or beside, the packages of environment.yml.
dependencies:
  # This nvcc refuses GCC 16.
  - gxx_linux-64=15.3.0
  - libtorch=2.10.0=cuda130_mkl*
  - cuda-version=13.0
  - cuda-nvcc=13.0.88
  - cuda-libraries-dev=13.0.2
  - cuda-nvtx-dev=13.0.85
  # Later ones need another Abseil than this LibTorch.
  - nodejs=26.2.0
