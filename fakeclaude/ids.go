package fakeclaude

import "strconv"

// getCurrentID returns the id for kind at the current idCount. Each pair of kind and idCount has one id.
func (n *node) getCurrentID(kind string) string {
	name := kind + "-" + strconv.Itoa(n.idCount)
	if n.adapter == nil {
		return name
	}
	return n.adapter.deriveID(kind, name)
}

func (n *node) generateID(kind string) string {
	n.idCount++
	return n.getCurrentID(kind)
}
