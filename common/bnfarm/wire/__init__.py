"""What the coordinator, its workers and its clients say to each other, and how they connect."""

import os

# Read when gRPC is first imported. It would print each failed handshake, which we explain instead.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
# gRPC's own resolver knows only DNS and the hosts file: no mDNS, NetBIOS or VPN's names.
os.environ.setdefault("GRPC_DNS_RESOLVER", "native")
