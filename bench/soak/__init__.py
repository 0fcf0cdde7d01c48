"""The soak: a store and its server over many simulated days, with hostile agents and faults.

days.py runs it, for figures.py in the benchmark and for test/serve/test_soak.py.  It sends the
requests of agents.py to the site of processes.py, and checks the store against ledger.py.
"""
