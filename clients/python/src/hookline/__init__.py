"""Hookline's Python client.

`hookline.client` calls the server. `hookline.verify` checks a webhook and needs only the standard library,
which is why nothing is imported here.
"""
