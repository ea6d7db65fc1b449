"""Builders of real stores, and other things that several tests share."""
