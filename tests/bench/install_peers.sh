#!/bin/sh
# Install the peers, from their registries, into a folder outside the repository.
# Needs micromamba. The folder is $DRAFTLINE_PEERS, by default ~/.cache/draftline-peers.
set -eu

peers=${DRAFTLINE_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/draftline-peers}
mkdir -p "$peers"

if [ ! -x "$peers/conda/bin/node" ]; then
    micromamba create --yes --quiet --prefix "$peers/conda" --override-channels --channel conda-forge \
        "nodejs=24" "python=3.12" uv
fi
PATH=$peers/conda/bin:$PATH

npm install --silent --prefix "$peers/pi" @earendil-works/pi-coding-agent@1.11.0

uv venv --quiet --allow-existing --python "$peers/conda/bin/python" "$peers/aider"
uv pip install --quiet --compile-bytecode --python "$peers/aider/bin/python" aider-chat==0.86.2

echo "Installed pi and aider in $peers"
