export type BodyFormat = 'envelope' | 'thin' | 'raw';

export function bodyFormatOf({
  format = 'envelope',
  thin,
}: {
  format?: 'envelope' | 'raw';
  thin: boolean;
}): BodyFormat {
  return thin ? 'thin' : format;
}
