"""The viewer and editor: a local server that holds the network, and the page in page/."""
