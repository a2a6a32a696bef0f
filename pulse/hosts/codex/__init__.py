"""Codex."""

# A folder in the workspace. The shell makes it before a patch, and the hook after any tool removes it. So if
# it is there before a patch, the last patch did not apply, and only then is Python started to look.
PATCH_MARKER = "hosts/codex-patching"
