eit_add_test(network_test SOURCES network_test.cpp LIBRARIES eit_rig eit_torch torch hwy::hwy)
eit_add_test(redn_test SOURCES learner_test.cpp LIBRARIES eit_recon)
