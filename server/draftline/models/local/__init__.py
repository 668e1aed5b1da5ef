"""The embedded model: llama.cpp in a child process, with weights from the Hugging Face hub."""
