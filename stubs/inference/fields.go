package inference

// CanHaveField reports whether the body of an op could have a field, which is given as a filter gives it:
// by names, and a number or a star for a list's item.
func CanHaveField(op string, path []string) bool {
	switch op {
	case opChat:
		return openAIChatShape().Has(path)
	case opResponses:
		return responsesShape().Has(path)
	case opClaude, opClaudeCount:
		return claudeShapes()[claudeForm{}].Has(path)
	case opGemini, opGeminiStream, opGeminiCount:
		return vertexShape().Has(path)
	}
	return true
}
