package logic

import "testing"

func TestBaseRulesAreNumberedToTwentyFour(t *testing.T) {
	p := New()
	rules := p.Rules()
	if last := rules[len(rules)-1]; last.Number != 24 || len(p.Warnings()) > 0 {
		t.Errorf("last rule %d, warnings %v", last.Number, p.Warnings())
	}
}
