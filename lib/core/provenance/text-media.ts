const TEXT_MEDIA =
  /^\s*(?:$|text\/|message\/|application\/(?:[\w.-]+\+|x-)?(?:json|ndjson|xml|yaml|toml|javascript|sql)\b)/i;

/** Whether a part of this media type can be traced. */
export function isTextMedia(mediaType: string | undefined): boolean {
  return TEXT_MEDIA.test(mediaType ?? "");
}
