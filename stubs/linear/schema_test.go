package linear

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/forgerig/forgerig/internal/testenv"
)

// newerThanSpec is what the pinned SDK selects and the published schema does not have yet.
var newerThanSpec = []string{
	"IssueLabel.groupType", "LabelGroupType", "Organization.defaultHomeViewTargetId", "Organization.suggestedBranchNameEnabled",
	"Team.viewerCanJoin", "Team.viewerCanLeave", "Team.viewerMembership", "TeamPinnedResource.cardSortOrder",
	"TeamPinnedResource.showAsCard", "TeamResourceSection.isDefault",
}

// Whatever is valid here must be valid for Linear, and whatever Linear requires must be required here.
func TestSchema_IsASubsetOfLinears(t *testing.T) {
	spec, err := parser.ParseSchema(&ast.Source{Input: string(testenv.Spec(t, "linear.graphql.gz"))})
	require.NoError(t, err)
	var absent []string
	for _, ours := range schema().Types() {
		theirs := spec.Definitions.ForName(ours.Name)
		if ours.BuiltIn {
			continue
		} else if theirs == nil {
			absent = append(absent, ours.Name)
			continue
		}
		assert.Equal(t, theirs.Kind, ours.Kind, ours.Name)
		assert.Subset(t, theirs.Interfaces, ours.Interfaces, ours.Name)
		assert.ElementsMatch(t, theirs.Types, ours.Types, ours.Name)
		assert.Subset(t, enumValues(theirs), enumValues(ours), ours.Name)
		for _, field := range ours.Fields {
			name := ours.Name + "." + field.Name
			if published := theirs.Fields.ForName(field.Name); published != nil {
				assert.ElementsMatch(t, signature(published), signature(field), name)
			} else if !strings.HasPrefix(field.Name, "__") {
				absent = append(absent, name)
			}
			for _, input := range inputTypes(ours, field) {
				assert.ElementsMatch(t, enumValues(spec.Definitions.ForName(input)), enumValues(schema().Type(input)), "%s takes %s", name, input)
			}
		}
		for _, field := range theirs.Fields {
			if theirs.Kind == ast.InputObject && field.Type.NonNull {
				assert.NotNil(t, ours.Fields.ForName(field.Name), "%s.%s is required", ours.Name, field.Name)
			}
		}
	}
	assert.ElementsMatch(t, newerThanSpec, absent)
}

func signature(field *ast.FieldDefinition) []string {
	parts := []string{fmt.Sprint(field.Type, " = ", field.DefaultValue)}
	for _, arg := range field.Arguments {
		parts = append(parts, fmt.Sprint(arg.Name, ": ", arg.Type, " = ", arg.DefaultValue))
	}
	return parts
}

func enumValues(def *ast.Definition) (names []string) {
	if def != nil {
		for _, value := range def.EnumValues {
			names = append(names, value.Name)
		}
	}
	return names
}

func inputTypes(owner *ast.Definition, field *ast.FieldDefinition) (names []string) {
	if owner.Kind == ast.InputObject {
		names = append(names, field.Type.Name())
	}
	for _, arg := range field.Arguments {
		names = append(names, arg.Type.Name())
	}
	return names
}

func TestSchema_EveryFieldIsResolved(t *testing.T) {
	require.NoError(t, schema().Check(resolvers()))
	for _, name := range strings.Fields("Query Mutation Organization User Team WorkflowState IssueLabel Issue Comment IssueSharedAccess") {
		for _, field := range schema().Type(name).Fields {
			assert.True(t, resolvers().Resolves(name, field.Name) || strings.HasPrefix(field.Name, "__"), "%s.%s", name, field.Name)
		}
	}
}

func TestSchema_EveryFilterKeyIsAnAttribute(t *testing.T) {
	s := session{&workspace{}, &credential{}}
	entities := map[string]entity{
		"User": &user{}, "Team": &team{}, "WorkflowState": &state{}, "IssueLabel": &label{}, "Comment": &comment{}, "Issue": &issue{team: &team{}},
	}
	kind := strings.NewReplacer("Nullable", "", "Collection", "", "Filter", "")
	for _, def := range schema().Types() {
		for _, field := range def.Fields {
			if strings.HasSuffix(def.Name, "Filter") && !slices.Contains(combinators, field.Name) {
				assert.NotPanics(t, func() { entities[kind.Replace(def.Name)].attribute(s, field.Name) }, "%s.%s", def.Name, field.Name)
			}
		}
	}
}
