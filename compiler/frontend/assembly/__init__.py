"""Assembly in GNU syntax: from text to sections of labels, data and instructions.

`reader.py` is the way in. Nothing here knows a mnemonic: backend/riscv/assembler/ takes the
`Program` from here, and encodes it as the back end's last stage.
"""
