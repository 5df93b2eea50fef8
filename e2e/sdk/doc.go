// Package sdk tests the model and identity stubs with the providers' own Go libraries.
// It is a module of its own, so that they stay out of the dependency graph of forgerig's users.
package sdk
