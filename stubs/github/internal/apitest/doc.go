// Package apitest holds the tests of the GitHub stub's REST API and git transport, which reach it as
// a client does. With FORGERIG_SPECS set, every response is also checked against the published description.
package apitest
