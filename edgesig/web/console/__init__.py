"""The reception desk's pages. They keep no data, and change the site only through `edgesig.site`."""
