-- Where missingness matters: at each split with a missing branch, the observed rate of the positive class among
-- the rows that lack the value against those that have it, the widest gap first.
WITH chosen AS (
  -- The tree saved last. For another, add: WHERE tree_name = 'died' AND tree_version = 1
  SELECT tree_id FROM sqltree_trees ORDER BY save_number DESC LIMIT 1
),
sides AS (
  SELECT
    n.member AS member,
    n.parent_id AS node_id,
    n.branch_feature AS feature,
    SUM(CASE WHEN n.branch_kind = 'missing' THEN n.row_count END) AS missing_rows,
    SUM(CASE WHEN n.branch_kind <> 'missing' THEN n.row_count END) AS present_rows,
    SUM(CASE WHEN n.branch_kind = 'missing' THEN c.weight END)
      / NULLIF(SUM(CASE WHEN n.branch_kind = 'missing' THEN n.weight END), 0) AS rate_if_missing,
    SUM(CASE WHEN n.branch_kind <> 'missing' THEN c.weight END)
      / NULLIF(SUM(CASE WHEN n.branch_kind <> 'missing' THEN n.weight END), 0) AS rate_if_present
  FROM sqltree_nodes AS n
  JOIN chosen ON chosen.tree_id = n.tree_id
  JOIN sqltree_node_classes AS c ON c.tree_id = n.tree_id AND c.member = n.member AND c.node_id = n.node_id
  WHERE c.is_positive AND n.parent_id IS NOT NULL
  GROUP BY n.member, n.parent_id, n.branch_feature
)
SELECT *
FROM sides
WHERE missing_rows > 0
ORDER BY ABS(rate_if_missing - rate_if_present) DESC, member, node_id;
