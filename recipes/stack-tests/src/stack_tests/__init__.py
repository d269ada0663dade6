"""Model and regression tests for a PyTorch installation. Run one with python3 -m stack_tests.NAME."""
