package graph

// Resolves reports whether a field has a resolver.
func Resolves(typeName, field string) bool { return resolvers().Resolves(typeName, field) }
