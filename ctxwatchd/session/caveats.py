"""What a reader must know of sessions that are not read as well as the others, by agent."""

CAVEATS = {
    "generic": "No known agent wrote this, so it is read as plain chat: compactions and some failures go unseen.",
    "antigravity": "Support for this agent is provisional. It can compact long before its window is full.",
}
