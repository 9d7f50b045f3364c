# Builds with the compiler and libraries of the conda environment at EITD_ENV, with nothing activated.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EITD_ENV)
file(GLOB CMAKE_C_COMPILER ${EITD_ENV}/bin/*-conda-linux-gnu-gcc)
file(GLOB CMAKE_CXX_COMPILER ${EITD_ENV}/bin/*-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_PREFIX_PATH ${EITD_ENV})
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${EITD_ENV}/lib -Wl,-rpath,${EITD_ENV}/lib -Wl,-rpath-link,${EITD_ENV}/lib -Wl,--as-needed")
