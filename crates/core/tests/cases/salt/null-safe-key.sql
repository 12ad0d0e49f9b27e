-- Hive 1 may fold such a key into a NULL without a type.

--- schema
CREATE TABLE visits (id BIGINT, page STRING);
CREATE TABLE pages (page STRING, title STRING);

--- evidence
-- v.page: 1,000,000 rows
--   'home': 600,000

--- input
SELECT v.id, p.title FROM visits v JOIN pages p ON v.page <=> p.page;

--- Hive 1.1
-- hot-join-key on (v.page)
-- declined (NoNullSafeKey): Hive 1 fails on some rewritten joins by `<=>`. If one side has no NULL key, write `=`, and fix again.
-- fair shares: 6.4
-- note: The other side has few rows. If it always fits in memory, a map join (hive.auto.convert.join and its size limit) avoids the shuffle altogether.

--- Hive 4
-- hot-join-key on (v.page)
-- salt, because on Hive it needs no hint and no union, and copies only the other side's rows that have a hot key
-- fair shares: 6.4, then 1.1
-- cost of salt: reads 1.0, shuffles 1.0, 0 more files
-- cost of split: reads 2.0, shuffles 0.4, 0 more files
-- note: Some hot keys are ordinary values. If others may be hot tomorrow, try `fix --adaptive`.
-- note: The other side has few rows. If it always fits in memory, a map join (hive.auto.convert.join and its size limit) avoids the shuffle altogether.
SELECT v.id, p.title FROM visits v JOIN (
  SELECT * FROM pages p
  LATERAL VIEW posexplode(split(CASE WHEN p.page = 'home' THEN space(2003 - 1) ELSE 'x' END, ' '))
    unskew_copy AS unskew_salt, unskew_pad
) p ON v.page <=> p.page
  -- unskew: spreads the hot keys over 2003 salts (a prime suits Hive), and copies their matches
  AND CASE WHEN v.page <=> 'home' THEN pmod(hash(v.id), 2003) ELSE 0 END
    = p.unskew_salt;
