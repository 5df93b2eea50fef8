package cli

import (
	"cmp"
	"runtime/debug"
)

// release is set by `make dist`.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(release, "devel")
}
