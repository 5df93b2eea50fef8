package docker

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/testcontainers/testcontainers-go"
)

func TestInit_ScansNoProcessAndLeavesNoVariable(t *testing.T) {
	// Asking for the session makes the library read its settings, once for all the tests here.
	t.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	assert.Len(t, testcontainers.SessionID(), 36, "a scan gives a hash, and its failure a UUID")
	assert.NotEqual(t, os.DevNull, os.Getenv("HOST_PROC"))
}
