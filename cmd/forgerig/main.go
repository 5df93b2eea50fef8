// Multipath TCP is of no use on loopback, and makes each listener slower to open.
//go:debug multipathtcp=0

// Command forgerig tests GitHub bots and AI review agents end to end, with no credentials and no network.
package main

import "github.com/forgerig/forgerig/internal/cli"

func main() { cli.Main() }
