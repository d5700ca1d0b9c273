"""A function for each rule. It reads the job's inputs, calls the library and writes the outputs.

The modules follow the rule files, so that a worker imports only what its jobs need.
"""
