name: eitd
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=16.2.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  # Libraries
  - libtorch=2.14.1=cpu*
  - eigen=5.0.1
  - libhwy=1.4.0
  - zeromq=4.3.5
  - cppzmq=4.11.0
  - spdlog=1.17.0
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  # libmatio is built for HDF5 1.14 alone, and HighFive 3.3 for HDF5 2.
  - hdf5=1.14.6=nompi*
  - highfive=3.2.0
  - libmatio=1.5.30
  - libpng=1.6.59
  - libzip=1.12.1
  - zlib=1.3.2
  - libtiff=4.7.2
  - cpp-httplib=0.43.2
  # cpp-httplib is built for OpenSSL 3.
  - openssl=3.6.5
  - prometheus-cpp=1.3.0
  # For the Python package
  - nanobind=2.12.0
  - pandas=3.0.6
  - xarray=2026.9.0
  - h5netcdf=1.8.1
  # For the web page and the packages
  - nodejs=26.10.0
  - patchelf=0.19.2
  # Tests and linters
  - catch2=3.16.0
  - python=3.14.8
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - pyzmq=27.2.0
  - numpy=2.5.5
  - h5py=3.16.0
  - pillow=12.3.0
  - tifffile=2026.9.20
  - prometheus_client=0.26.0
  - selenium=4.51.0
  - firefox=157.0
  - geckodriver=0.37.1
  - clang=22.1.5
  - clang-tools=22.1.0
  - ruff=0.16.9
  - mypy=1.20.0
  - shellcheck=0.11.0
