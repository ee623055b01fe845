"""What runs the network: OpenVINO or torch, on the CPU or a GPU."""
