from collections import Counter


def assert_reproduces_counts(model, scores, labels):
    """Routing the training rows gives the stored count of each class at every node."""
    node_columns = [name for name in scores.column_names if name.startswith("node_id")]
    for member, name in zip(model.members, node_columns, strict=True):
        found = Counter()
        for node_id, label in zip(scores[name].to_pylist(), labels, strict=True):
            index = int(label != member.classes[0]) if model.is_one_vs_rest else member.classes.index(label)
            assert member.by_id[node_id].is_leaf
            while node_id is not None:
                found[node_id, index] += 1
                node_id = member.by_id[node_id].parent_id
        stored = {(node.node_id, index): rows for node in member.nodes for index, rows in enumerate(node.rows) if rows}
        assert found == stored
