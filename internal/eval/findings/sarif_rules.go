package findings

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
)

type (
	// sarifComponent is a tool's driver, one of its extensions, or a taxonomy.
	sarifComponent struct {
		Name, GUID, Version, SemanticVersion string
		Rules, Taxa                          []sarifDescriptor
		// ruleByKey has the rules by id and by GUID, once one has been looked for.
		ruleByKey map[string]*sarifDescriptor
	}
	// sarifDescriptor is a rule or a taxon.
	sarifDescriptor struct {
		ID, GUID      string
		Properties    json.RawMessage
		Relationships []struct {
			Target sarifReference
			Kinds  []string
		}
	}
	sarifReference struct {
		ID, GUID      string
		Index         *int
		ToolComponent struct {
			Name, GUID string
			Index      *int
		}
	}
)

// componentOf finds the component that a reference names in the first list that has it. It is nil for the driver.
func componentOf(ref sarifReference, lists ...[]sarifComponent) *sarifComponent {
	wanted := ref.ToolComponent
	for _, list := range lists {
		if at := slices.IndexFunc(list, func(c sarifComponent) bool {
			return wanted.GUID != "" && strings.EqualFold(c.GUID, wanted.GUID)
		}); at >= 0 {
			return &list[at]
		}
	}
	for _, list := range lists {
		if c := element(list, wanted.Index); c != nil && (wanted.Name == "" || strings.EqualFold(c.Name, wanted.Name)) {
			return c
		}
		if at := slices.IndexFunc(list, func(c sarifComponent) bool {
			return wanted.Name != "" && strings.EqualFold(c.Name, wanted.Name)
		}); at >= 0 {
			return &list[at]
		}
	}
	return nil
}

// rule finds a rule by its GUID or its id. The id "a/b" belongs to the rule "a", unless there is one of that name.
func (c *sarifComponent) rule(guid, id string) *sarifDescriptor {
	if c.ruleByKey == nil {
		c.ruleByKey = map[string]*sarifDescriptor{}
		for i := range c.Rules {
			c.ruleByKey[c.Rules[i].ID], c.ruleByKey[strings.ToLower(c.Rules[i].GUID)] = &c.Rules[i], &c.Rules[i]
		}
		delete(c.ruleByKey, "")
	}
	rule := c.ruleByKey[strings.ToLower(guid)]
	for ; rule == nil && id != ""; id = id[:max(strings.LastIndex(id, "/"), 0)] {
		rule = c.ruleByKey[id]
	}
	return rule
}

// ruleOf returns an empty rule if the log does not describe it.
func (run *sarifRun) ruleOf(r *sarifResult) *sarifDescriptor {
	component, id := cmp.Or(componentOf(r.Rule, run.Tool.Extensions), &run.Tool.Driver), cmp.Or(r.RuleID, r.Rule.ID)
	rule := cmp.Or(element(component.Rules, r.Rule.Index), element(component.Rules, r.RuleIndex))
	// Tools that merge logs leave stale indices.
	if rule != nil && (id == "" || id == rule.ID || strings.HasPrefix(id, rule.ID+"/")) {
		return rule
	}
	rule = component.rule(r.Rule.GUID, id)
	for i := range run.Tool.Extensions {
		rule = cmp.Or(rule, run.Tool.Extensions[i].rule(r.Rule.GUID, id))
	}
	return cmp.Or(rule, &sarifDescriptor{})
}

// taxonName spells a taxon with the name of its taxonomy, as in "CWE 125".
func (run *sarifRun) taxonName(ref sarifReference) string {
	component := componentOf(ref, run.Taxonomies, run.Tool.Extensions)
	taxonomy, taxa := ref.ToolComponent.Name, run.Tool.Driver.Taxa
	if component != nil {
		taxonomy, taxa = component.Name, component.Taxa
	}
	id := ref.ID
	if taxon := element(taxa, ref.Index); id == "" && taxon != nil {
		id = taxon.ID
	}
	if id == "" && ref.GUID != "" {
		if at := slices.IndexFunc(taxa, func(t sarifDescriptor) bool {
			return strings.EqualFold(t.GUID, ref.GUID)
		}); at >= 0 {
			id = taxa[at].ID
		}
	}
	if strings.Contains(strings.ToUpper(taxonomy), "CWE") {
		return "CWE " + id + ";"
	}
	return id + ";"
}

var cwePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bcwe\W{0,5}(\d+)`) })

// weaknessOf takes the CWE from the most particular place that names one: the result, then its rule.
func (run *sarifRun) weaknessOf(r *sarifResult, rule *sarifDescriptor) []int {
	var taxa, relationships strings.Builder
	for _, taxon := range r.Taxa {
		taxa.WriteString(run.taxonName(taxon))
	}
	for _, relationship := range rule.Relationships {
		if !slices.Contains(relationship.Kinds, "disjoint") {
			relationships.WriteString(run.taxonName(relationship.Target))
		}
	}
	id := cmp.Or(r.RuleID, r.Rule.ID, rule.ID)
	for _, text := range []string{
		taxa.String(), string(r.Properties), relationships.String(), string(rule.Properties), id, r.Message.Text,
	} {
		if ids := weaknessesIn(text); ids != nil {
			return ids
		}
	}
	return append(cwe.OfClang(id, r.Message.Text), cwe.OfGCC(id)...)
}

func weaknessesIn(text string) (ids []int) {
	for _, match := range cwePattern().FindAllStringSubmatch(text, -1) {
		if id, err := strconv.Atoi(match[1]); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
