"""Everyday things, against which a phrase has to compete."""

RIVALS = (
    *("apple", "bag", "ball", "banana", "basket", "battery", "block", "book", "bottle", "bowl", "box"),
    *("brush", "cable", "calculator", "camera", "can", "candle", "clamp", "clock", "cloth"),
    *("computer mouse", "cube", "cup", "cylinder", "drill", "egg", "flashlight", "fork", "glasses"),
    *("glove", "hammer", "jar", "jug", "kettle", "key", "keyboard", "knife", "lemon", "lid", "marker"),
    *("mug", "orange", "pan", "pen", "phone", "plant", "plate", "pliers", "remote control", "rubber duck"),
    *("scissors", "screwdriver", "shoe", "soap", "sponge", "spoon", "spray bottle", "stapler", "tape"),
    *("teddy bear", "tin", "toothbrush", "toy brick", "toy car", "tray", "tube", "vase", "wallet"),
    *("watch", "wrench"),
)
