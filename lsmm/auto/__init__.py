"""AutoLSMM, this project's own classifier. The paper's method is in `lsmm.learners`."""
