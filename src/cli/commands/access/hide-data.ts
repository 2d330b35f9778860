import { Option } from 'commander';

export const hideDataOption = () =>
  new Option('--hide-data', "it reads no event's data, and cannot have any sent to itself");
