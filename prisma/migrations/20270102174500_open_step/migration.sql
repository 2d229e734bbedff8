-- With the revision, a step need not read a family that its replica has cached.
CREATE FUNCTION open_step(changes_control boolean, family uuid, call_id uuid, OUT epoch integer, OUT revision integer)
LANGUAGE plpgsql AS $$
BEGIN
  epoch := begin_step(changes_control, family, call_id);
  IF family IS NOT NULL THEN
    revision := (SELECT root.revision FROM sessions root WHERE root.id = family);
  END IF;
END $$;
