"""The measures, each a distance from a probe to the references. `table.py` lists them."""
