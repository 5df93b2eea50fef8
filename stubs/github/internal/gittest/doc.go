// Package gittest holds only tests: of the GitHub stub's git, contents, pull requests and reviews,
// through a whole rig and the installed git.
package gittest
