-- Spark broadcasts it. On Hive a count tells whether the subquery has a NULL.

--- schema
CREATE TABLE visits (id BIGINT, page STRING, shop INT, price DECIMAL(8, 2), seen TIMESTAMP, score DOUBLE);
CREATE TABLE pages (page STRING, title STRING, shop INT, low INT, high INT);

--- evidence
-- v.page: 1,000,000 rows
--   NULL: 300,000
--   'home': 150,000

--- input
SET hive.auto.convert.anti.join=false;
SELECT v.id FROM visits v
WHERE v.page NOT IN (SELECT p.page FROM pages p WHERE p.page <> '' AND p.shop = 7);

--- Hive 4
-- hot-join-key on (v.page)
-- salt, because on Hive it needs no hint and no union, and copies only the other side's rows that have a hot key
-- fair shares: 3.5, then 1.1
-- cost of salt: reads 1.0, shuffles 1.0, 0 more files
-- cost of split: reads 2.0, shuffles 0.6, 0 more files
-- note: Some hot keys are ordinary values. If others may be hot tomorrow, try `fix --adaptive`.
-- note: The other side has few rows. If it always fits in memory, a map join (hive.auto.convert.join and its size limit) avoids the shuffle altogether.
-- note: The subquery is written as the join that the engine makes of it.
SET hive.auto.convert.anti.join=false;
SELECT v.id FROM visits v
LEFT JOIN (
  SELECT * FROM (
    SELECT *, split(CASE WHEN unskew_match1.unskew_key1 = 'home' THEN space(2003 - 1) ELSE 'x' END,
        ' ') AS unskew_pieces
    FROM (
      SELECT DISTINCT p.page AS unskew_key1
      FROM pages p
      WHERE p.page <> '' AND p.shop = 7
    ) unskew_match1
  ) unskew_lookup
  LATERAL VIEW posexplode(unskew_pieces)
    unskew_copy AS unskew_salt, unskew_pad
) unskew_match1 ON v.page = unskew_match1.unskew_key1
  -- unskew: spreads the hot keys over 2003 salts (a prime suits Hive), and copies their matches
  AND CASE WHEN v.page IS NULL OR v.page <=> 'home' THEN pmod(hash(v.id), 2003) ELSE 0 END
    = unskew_match1.unskew_salt
CROSS JOIN (
  SELECT count(*) AS unskew_listed1, count(p.page) AS unskew_keyed1
  FROM pages p
  WHERE p.page <> '' AND p.shop = 7
) unskew_counts1
WHERE unskew_match1.unskew_key1 IS NULL AND (unskew_listed1 = 0 OR v.page IS NOT NULL
    AND unskew_keyed1 = unskew_listed1);

--- Spark 4
-- remark: Spark broadcasts the subquery of NOT IN, so it has no shuffle
