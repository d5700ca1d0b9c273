"""One folder for each family of methods. Most have a line in ``registry.FAMILIES``.

``settings.py`` has its keys, methods, comparisons and sentences, and ``fitting.py`` its ``fit``.
``tables.py``, ``figures.py``, ``findings.py`` and ``readings.py``, if it has them, each list their
``MAKERS``.
"""
