add_subdirectory(emulator)
add_subdirectory(eitctl)
add_subdirectory(eitlab)
