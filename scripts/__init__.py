"""Tools for building the package and for running throwaway servers."""
