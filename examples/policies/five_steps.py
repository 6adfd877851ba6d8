from caprig.skills import inside, on, put

put("green block", on("blue block"))
put("yellow block", inside("bowl"))
put("red block", on("green block"))
put("orange block", inside("bowl"))
put("cyan cylinder", inside("bowl"))
