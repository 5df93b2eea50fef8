package tempdir

import "io"

// On Windows, the folder of a run that was killed is left to the system's own clean-up.

func claim(string) io.Closer { return nil }

func sweep() {}
