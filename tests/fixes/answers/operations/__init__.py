"""What is asked of Ray Data. This package runs in the environment under test, beside Ray.

Its modules import neither Ray nor pandas until an operation runs, so that the comparison can
list the operations from outside.
"""
