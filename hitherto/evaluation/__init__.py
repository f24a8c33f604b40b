"""Measuring quality on labelled data, through the public interface."""
