"""What the coordinator, its workers and its clients say to each other, and how they connect."""

import os

# Read when gRPC is first imported. It would print each failed handshake, which we explain instead.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
