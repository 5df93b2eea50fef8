// Package noscan keeps testcontainers-go from reading every process in /proc while it initialises,
// which would take longer than all the rest of a start. It does so to name a session for its reaper,
// which we do not use, and takes a random name if it finds no process.
//
// Go initialises packages in order of import path, as far as their imports allow. This one comes before
// gopsutil, which does the reading, as long as it imports nothing but os.
package noscan

import "os"

// variable tells gopsutil where /proc is.
const variable = "HOST_PROC"

// The first process of a namespace has nothing to scan, and may start others before Restore is called.
var hidden = os.Getpid() != 1 && !isSet() && os.Setenv(variable, os.DevNull) == nil

func isSet() bool {
	_, set := os.LookupEnv(variable)
	return set
}

// Restore puts the environment back, once testcontainers-go is initialised.
func Restore() {
	if hidden {
		_ = os.Unsetenv(variable) // it fails only for a name that could not have been set
	}
}
