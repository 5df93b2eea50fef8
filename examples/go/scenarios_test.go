package main

import (
	"testing"

	"github.com/forgerig/forgerig/harness/script"
)

func TestMain(m *testing.M) { script.Main(m, script.Program("greeter", main)) }

func TestScenarios(t *testing.T) { script.Run(t, "testdata") }
